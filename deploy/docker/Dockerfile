# From the repository's root: docker build --file deploy/docker/Dockerfile --tag chunkwatch .
FROM debian:bookworm-slim AS build
RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        ca-certificates curl default-jdk-headless gcc libc6-dev unzip \
    && rm -rf /var/lib/apt/lists/*
WORKDIR /source
COPY . .
RUN ./chunkwatch --version

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends default-jre-headless \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --uid 990 --create-home --home-dir /var/lib/chunkwatch chunkwatch
COPY --from=build /source/cli/target/dist /opt/chunkwatch
ENV PATH=/opt/chunkwatch/bin:$PATH CHUNKWATCH_DATA=/var/lib/chunkwatch
USER 990
ENTRYPOINT ["chunkwatch"]
