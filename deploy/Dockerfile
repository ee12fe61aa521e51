# From the top of the checkout:  docker build --file deploy/Dockerfile --tag holdfast .

FROM debian:12-slim AS build
WORKDIR /source
COPY . .
RUN ./dev package

FROM debian:12-slim
COPY --from=build /source/build/packages/holdfast_*.deb /tmp/
RUN apt-get update \
    && apt-get install --yes --no-install-recommends /tmp/holdfast_*.deb \
    && rm -rf /tmp/holdfast_*.deb /var/lib/apt/lists/* \
    && install --directory --owner 65532 --group 65532 --mode 700 /var/lib/holdfast
USER 65532:65532
WORKDIR /var/lib/holdfast
ENV HOLDFAST_STORE=/var/lib/holdfast/store.db
ENTRYPOINT ["holdfast"]
CMD ["--help"]
