profiles: [../../cases/field/profile.yaml]
