package node

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// These places and addresses exist only within the node's namespaces.
const (
	stateDir = "/var/lib/node"
	logDir   = "/var/log"

	// nodeAddress is also the pods' gateway.
	nodeAddress = "10.244.0.1"
	// apiAddress is the first Service address, at which pods look for the API
	// server. No kube-proxy runs, so the node holds it.
	apiAddress = "10.96.0.1"
)

// The kubelet insists on these sysctls, which are not namespaced. It is
// shown plain files instead, and the host's values stay as they are.
var sysctls = map[string]string{
	"kernel/panic":              "10",
	"kernel/panic_on_oops":      "1",
	"kernel/keys/root_maxkeys":  "1000000",
	"kernel/keys/root_maxbytes": "25000000",
	"vm/overcommit_memory":      "1",
	"vm/panic_on_oom":           "0",
}

func isolate(ctx context.Context, logs string) error {
	if err := mountAll(logs); err != nil {
		return err
	}
	if err := syscall.Sethostname([]byte("node")); err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, "ip", "-batch", "-")
	cmd.Stdin = strings.NewReader(`link set lo up
address add ` + apiAddress + `/32 dev lo
link add cni0 address 02:00:00:00:00:01 type bridge
address add ` + nodeAddress + `/16 dev cni0
link set cni0 up
`)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("ip: %w: %s", err, out)
	}
	return nil
}

// mountAll covers the fixed places at which containerd, CNI and the kubelet write.
func mountAll(logs string) error {
	// Each step runs only if the earlier steps worked, so that no mount reaches the host.
	var err error
	mount := func(source, target, kind string, flags uintptr, data string) {
		if err != nil {
			return
		}
		if err = syscall.Mount(source, target, kind, flags, data); err != nil {
			err = fmt.Errorf("mounting %s: %w", target, err)
		}
	}
	mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, "")
	mount("proc", "/proc", "proc", 0, "")
	mount("sysfs", "/sys", "sysfs", 0, "")
	mount(logs, logDir, "", syscall.MS_BIND, "")
	for _, dir := range []string{cgroupRoot, "/run", "/var/lib"} {
		mount("tmpfs", dir, "tmpfs", 0, "mode=755")
	}
	if err != nil {
		return err
	}
	all, err := hierarchies()
	err = errors.Join(err, os.Mkdir(stateDir, 0o750))
	for _, h := range all {
		err = errors.Join(err, os.Mkdir(h.mountPoint(), 0o750))
		mount("cgroup", h.mountPoint(), "cgroup", 0, h.controllers)
	}
	for name, value := range sysctls {
		file := filepath.Join(stateDir, filepath.Base(name))
		err = errors.Join(err, os.WriteFile(file, []byte(value), 0o600))
		mount(file, "/proc/sys/"+name, "", syscall.MS_BIND, "")
	}
	// The kubelet's volumes must reach the containers.
	mount("", "/", "", syscall.MS_REC|syscall.MS_SHARED, "")
	return err
}
