FROM node:22-bookworm AS build
WORKDIR /opt/holdpoint
COPY . .
RUN npm ci && npm run build && npm prune --omit=dev --ignore-scripts

FROM node:22-bookworm-slim
# Temporal's worker reads the system's certificates, and command tools run under bubblewrap.
RUN apt-get update \
  && apt-get install --yes --no-install-recommends bubblewrap ca-certificates \
  && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/holdpoint/package.json /opt/holdpoint/
COPY --from=build /opt/holdpoint/node_modules /opt/holdpoint/node_modules
COPY --from=build /opt/holdpoint/dist /opt/holdpoint/dist
RUN chmod +x /opt/holdpoint/dist/src/cli/main.js \
  && ln -s /opt/holdpoint/dist/src/cli/main.js /usr/local/bin/holdpoint \
  && install -d -o node -g node /deployment /backups

ENV NODE_ENV=production HOLDPOINT_HOST=0.0.0.0
USER node
WORKDIR /deployment
EXPOSE 4600
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.HOLDPOINT_PORT || 4600}/readyz`).then((reply) => process.exit(reply.ok ? 0 : 1))"]
ENTRYPOINT ["holdpoint"]
CMD ["serve"]
