# From the root of a checkout: docker build --file deploy/image/Dockerfile --tag longshore:0.1.0 .

FROM rust:1.95-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry,sharing=locked \
    cargo build --release --locked --package longshore \
    && strip -o /longshore target/release/longshore \
    && deploy/image/assemble /longshore /image

FROM scratch
# A copy between stages keeps owners and modes.
COPY --from=build /image/ /
# By number, so that Kubernetes can tell that it is not root.
USER 65532:65532
ENV PATH=/usr/local/bin HOME=/var/lib/longshore LONGSHORE_LISTEN=0.0.0.0:7480
EXPOSE 7480
HEALTHCHECK --interval=5s --timeout=5s --start-period=30s CMD ["longshore", "ready"]
ENTRYPOINT ["longshore"]
CMD ["serve"]
