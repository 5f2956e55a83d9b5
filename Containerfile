FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --uid 4790 countersign \
    && install -d -o countersign -m 700 /var/lib/countersign
COPY --from=build /source/target/release/countersign /usr/local/bin/
USER countersign
# Inside the container it listens everywhere. Publish the port on loopback, or only to your proxy.
ENV COUNTERSIGN_DATA=/var/lib/countersign COUNTERSIGN_LISTEN=0.0.0.0:4790
VOLUME /var/lib/countersign
EXPOSE 4790
# tini collects the children that commands and guarded servers leave behind.
ENTRYPOINT ["tini", "--", "countersign"]
CMD ["serve"]
