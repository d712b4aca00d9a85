apiVersion: v1
type: postrenderer/v1
name: capiflags
version: 0.1.0
runtime: subprocess
runtimeConfig:
  platformCommand:
  # Helm appends --post-renderer-args: tuning files and flags.
  - command: capiflags
    args: [render, "-"]
