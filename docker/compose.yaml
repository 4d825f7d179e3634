# A cluster with one node: docker compose -f docker/compose.yaml up --build
name: reddwarf

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

x-client: &client
  depends_on:
    apiserver: { condition: service_healthy }
  volumes: ["cluster:/cluster:ro"]

services:
  # It has no password, since only the API server shares its network.
  redis:
    <<: *confined
    image: redis:7.2-bookworm
    user: redis
    command: [redis-server, --appendonly, "yes", --appendfsync, always, --save, "", --protected-mode, "no"]
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 2s
      start_period: 60s
    networks: [store]
    volumes: ["redis:/data"]

  apiserver:
    <<: *confined
    image: reddwarf-apiserver
    build: { context: .., dockerfile: docker/Dockerfile, target: apiserver }
    command: [--redis-url, "redis://redis:6379", --advertise-address, apiserver]
    depends_on:
      redis: { condition: service_healthy }
    networks: [default, store]
    ports: ["127.0.0.1:6443:6443"]
    volumes: ["cluster:/var/lib/reddwarf"]

  scheduler:
    <<: [*confined, *client]
    image: reddwarf-scheduler
    build: { context: .., dockerfile: docker/Dockerfile, target: scheduler }
    command: [--kubeconfig, /cluster/scheduler.kubeconfig]

  controller:
    <<: [*confined, *client]
    image: reddwarf-controller
    build: { context: .., dockerfile: docker/Dockerfile, target: controller }
    command: [--kubeconfig, /cluster/controller.kubeconfig]

  node-agent:
    <<: *client
    image: reddwarf-node-agent
    build: { context: .., dockerfile: docker/Dockerfile, target: node-agent }
    command: [--kubeconfig, /cluster/agent.kubeconfig, --node-name, node-1, --supported-brands, "reddwarf,lx"]
    privileged: true
    # Reaps the pods' monitors.
    init: true
    restart: unless-stopped
    volumes: ["cluster:/cluster:ro", "node:/var/lib/reddwarf"]

networks:
  store: { internal: true }

volumes:
  redis:
  cluster:
  node:
