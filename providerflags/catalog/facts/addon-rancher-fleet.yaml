source:
  repository: rancher/cluster-api-addon-provider-fleet
  versions: v0.11.0..
  # The program is in Rust. Its parser, clap, wants two dashes as pflag does.
  stated:
    parser: pflag
    flags:
      helm-install: {type: bool, default: "false"}
    confirmed: [v0.11.0, v0.12.0, v0.13.0, v0.14.0]

environment:
  Verbosity: RUST_LOG
