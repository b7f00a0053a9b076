# docker compose up                       one server on port 8080, with its Redis
# docker compose --profile replicas up    a second one too, and nginx before both on port 8000
# Without a GPU, add:  -f compose.yaml -f compose.cpu.yaml
name: sightd

x-server: &server
  image: sightd
  build: {context: ../.., dockerfile: deploy/docker/Dockerfile}
  restart: unless-stopped
  stop_grace_period: 30s
  environment:
    SIGHTD_DEVICE: cuda
    SIGHTD_REDIS: redis://galleries
    SIGHTD_SESSION_REDIS: redis://sessions
  volumes: ["server:/data"]
  networks: [default, stores]
  depends_on: [galleries, sessions]
  deploy:
    resources:
      reservations:
        devices: [{driver: nvidia, count: 1, capabilities: [gpu, compute, utility, video]}]

x-redis: &redis
  image: redis:7.2
  restart: unless-stopped
  networks: [stores]

services:
  galleries:
    <<: *redis
    command: --save "" --appendonly yes --appendfsync always
    volumes: ["galleries:/data"]
  sessions:
    <<: *redis
    command: --save "" --appendonly yes --appendfsync no --auto-aof-rewrite-min-size 512mb --maxmemory 4gb
    volumes: ["sessions:/data"]
  sightd-1:
    <<: *server
    ports: ["8080:8080"]
  sightd-2:
    <<: *server
    profiles: [replicas]
  proxy:
    image: nginxinc/nginx-unprivileged:1.28
    profiles: [replicas]
    restart: unless-stopped
    ports: ["8000:8080"]
    volumes: ["./nginx.conf:/etc/nginx/nginx.conf:ro"]
    depends_on: [sightd-1, sightd-2]

networks:
  stores: {internal: true}

volumes:
  server:
  galleries:
  sessions:
