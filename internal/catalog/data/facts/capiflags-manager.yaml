# Our own manager, for `capiflags render` and `check`. It has no source to read:
# a test in cmd/capiflags-manager keeps its release equal to the real flags.
flags:
- {name: allow-protected-flags, protected: scope}
- {name: catalog-dir, protected: scope}
- {name: validation, values: [enforce, warn]}
- {name: logging-format, values: [text, json]}
- {name: tls-min-version, values: [VersionTLS12, VersionTLS13]}
- {name: version, values: ["false"]}

rules:
- {flag: sync-period, min: 1s}
- {flag: retry-max-delay, atLeast: retry-base-delay}
