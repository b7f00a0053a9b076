# Goes after compose.yaml, for a host with no GPU.
services:
  sightd-1: &cpu
    image: sightd:cpu
    build: {args: {FLAVOUR: cpu}}
    environment: {SIGHTD_DEVICE: cpu}
    deploy: !reset null
  sightd-2:
    <<: *cpu
    deploy: !reset null
