version: "2"

linters:
  default: standard
  enable:
    - depguard
    - errorlint
    - misspell
    - nolintlint
    - revive
    - unconvert
  exclusions:
    presets: [common-false-positives, std-error-handling]
  settings:
    misspell:
      ignore-rules: [magentic]
    revive:
      rules:
        - name: exported
          arguments: [disableStutteringCheck]
        - name: package-comments
        - name: indent-error-flow
        - name: var-naming
    # Imports run one way; docs/architecture.md has the table.
    depguard:
      rules:
        flows:
          files: ["${base-path}/flows/**"]
          deny:
            - { pkg: github.com/stepwell-run/stepwell/server, desc: the model imports nothing of ours }
            - { pkg: github.com/stepwell-run/stepwell/wasm, desc: the model imports nothing of ours }
            - { pkg: github.com/stepwell-run/stepwell/templates, desc: the model imports nothing of ours }
            - { pkg: github.com/stepwell-run/stepwell/static, desc: the model imports nothing of ours }
        wasm:
          files: ["${base-path}/wasm/**", "!$test", "!**/enginetest/**"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/stepwell-run/stepwell/flows/page
            - github.com/stepwell-run/stepwell/flows/wire
            - github.com/stepwell-run/stepwell/wasm
        server:
          files: ["${base-path}/server/**"]
          deny:
            - { pkg: github.com/stepwell-run/stepwell/wasm, desc: the server shares only flows/page and flows/wire with the runtime }
        services:
          files: ["${base-path}/server/internal/**", "!$test", "!**/{api,cli,console,mcp,node,resources}/**"]
          deny:
            - { pkg: github.com/stepwell-run/stepwell/server/internal/api, desc: a service knows none of the interfaces that call it }
            - { pkg: github.com/stepwell-run/stepwell/server/internal/console, desc: a service knows none of the interfaces that call it }
            - { pkg: github.com/stepwell-run/stepwell/server/internal/mcp, desc: a service knows none of the interfaces that call it }
        templates:
          files: ["${base-path}/templates/**"]
          deny:
            - { pkg: github.com/stepwell-run/stepwell/server, desc: templates import only flows }
            - { pkg: github.com/stepwell-run/stepwell/wasm, desc: templates import only flows }
            - { pkg: github.com/stepwell-run/stepwell/static, desc: templates import only flows }
        static:
          files: ["${base-path}/static/**", "!$test"]
          deny:
            - { pkg: github.com/stepwell-run/stepwell, desc: static files import nothing of ours }

formatters:
  enable: [gofmt]
