#!/bin/sh
# Helm discards a plugin's standard error, and with it every finding. They go to
# Helm's own where that can be opened, and else to the terminal.
for findings in "/proc/$PPID/fd/2" /dev/tty; do
  if (: >>"$findings") 2>/dev/null; then
    exec 2>>"$findings"
    break
  fi
done
exec capiflags render - "$@"
