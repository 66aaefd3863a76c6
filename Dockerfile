# Runs the project that is mounted at /project, and keeps its data in /data.
# It listens beyond loopback, so the project file needs `server.token` or `server.auth: none`.
#
#   docker build -t millrace .
#   docker run -p 127.0.0.1:3000:3000 -v "$PWD:/project:ro" -v millrace-data:/data -e MILLRACE_TOKEN millrace

# The full image has compilers, for a native dependency that has no build for the platform.
FROM node:24-bookworm AS build
WORKDIR /opt/millrace
COPY . .
# `npm ci` also builds dist/.
RUN npm ci --no-audit --no-fund && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM node:24-bookworm-slim
ENV NODE_ENV=production
WORKDIR /opt/millrace
COPY --from=build /opt/millrace/node_modules node_modules
COPY --from=build /opt/millrace/dist dist
COPY package.json millrace.schema.json LICENSE ./
RUN ln -s /opt/millrace/dist/cli/main.js /usr/local/bin/millrace && install -d -o node -g node /project /data
# The image's user `node`, by number so that Kubernetes can tell that it is not root.
USER 1000:1000
WORKDIR /project
VOLUME /data
EXPOSE 3000
ENTRYPOINT ["millrace"]
CMD ["run", "--host", "0.0.0.0", "--data", "/data"]
