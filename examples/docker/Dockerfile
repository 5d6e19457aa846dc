# fatal-guard as a container's init, in place of tini.
# The build context holds your program, and fatal-guard's source in tools/fatal-guard.
FROM golang:1.26 AS guard
COPY tools/fatal-guard /src
RUN make -C /src build

FROM node:22-slim
COPY --from=guard /src/bin/fatal-guard /usr/local/bin/
WORKDIR /app
COPY app.js ./

# Mount a named volume here to keep the history when the container is replaced.
ENV FATAL_GUARD_DIR=/var/lib/fatal-guard
RUN install -d -o node -g node -m 700 /var/lib/fatal-guard
USER node

# The exec form makes the wrapper PID 1. Keep --grace below the time that
# `docker stop` allows, which is 10 s by default.
ENTRYPOINT ["fatal-guard", "--grace", "8s", "--"]
CMD ["node", "app.js"]
