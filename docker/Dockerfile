# One image for each daemon, built from the checkout's root:
#   docker build -f docker/Dockerfile --target apiserver -t reddwarf-apiserver .
ARG NODE_IMAGE=node:22-bookworm-slim

FROM ${NODE_IMAGE} AS build
WORKDIR /source
COPY . .
RUN mkdir /package && tar -xzf "$(scripts/pack /tmp)" -C /package --strip-components 1

FROM ${NODE_IMAGE} AS base
COPY --from=build /package /opt/reddwarf
RUN ln -s /opt/reddwarf/dist/reddwarf.js /usr/local/bin/reddwarf \
    && install -d -o node -g node -m 700 /var/lib/reddwarf
ENV REDDWARF_DATA_DIR=/var/lib/reddwarf REDDWARF_HEALTH_PORT=8080
HEALTHCHECK --interval=5s --start-period=30s \
    CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.REDDWARF_HEALTH_PORT}/readyz`).then(({ ok }) => process.exit(ok ? 0 : 1))"]

FROM base AS apiserver
USER node
ENV REDDWARF_BIND=0.0.0.0
VOLUME /var/lib/reddwarf
EXPOSE 6443
ENTRYPOINT ["node", "/opt/reddwarf/dist/reddwarf-apiserver.js"]

FROM base AS scheduler
USER node
ENTRYPOINT ["node", "/opt/reddwarf/dist/reddwarf-scheduler.js"]

FROM base AS controller
USER node
ENTRYPOINT ["node", "/opt/reddwarf/dist/reddwarf-controller.js"]

# Runs containers, so it needs --privileged. Its data is on a volume, since overlayfs can't be stacked on itself.
FROM base AS node-agent
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates conmon conntrack iproute2 nftables runc \
    && rm -rf /var/lib/apt/lists/*
COPY docker/agent-entrypoint.sh /usr/local/bin/
VOLUME /var/lib/reddwarf
ENTRYPOINT ["sh", "/usr/local/bin/agent-entrypoint.sh", "node", "/opt/reddwarf/dist/reddwarf-node-agent.js"]
