source:
  repository: rancher/cluster-api-addon-provider-fleet
  versions: v0.1.0..
  # The program is in Rust. Its parser, clap, wants two dashes as pflag does.
  stated:
    parser: pflag
    flags:
      helm-install: {type: bool, default: "false"}
    versions: v0.4.0..
    confirmed: [v0.1.0, v0.2.0, v0.2.1, v0.2.2, v0.3.0, v0.3.1, v0.4.0, v0.5.0, v0.5.1, v0.6.0, v0.6.1, v0.7.0, v0.7.1,
      v0.7.2, v0.7.3, v0.7.4, v0.8.0, v0.8.1, v0.9.0, v0.10.0, v0.10.1, v0.11.0, v0.12.0, v0.13.0, v0.14.0]

environment:
  Verbosity: RUST_LOG
