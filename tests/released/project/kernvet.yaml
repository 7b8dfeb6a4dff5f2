version: 1
extends: [builtin, policy.yaml]
target: opencl
exclude: [third_party/]
profiles: [phone.yaml]
sources:
  - {glob: "*.cl", defines: {TILE: 8192}}
suppress:
  - {glob: "*.cl", rules: [struct-layout], reason: the host pads it}
