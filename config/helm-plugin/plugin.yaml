apiVersion: v1
type: postrenderer/v1
name: capiflags
version: 0.1.0
runtime: subprocess
runtimeConfig:
  # Helm appends --post-renderer-args: tuning files and flags.
  platformCommand:
  - command: ${HELM_PLUGIN_DIR}/render.sh
  - os: windows
    command: capiflags
    args: [render, "-"]
