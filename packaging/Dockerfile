# The exporter. From the top of the checkout: docker build -f packaging/Dockerfile -t gpuerg .
FROM debian:12-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends \
    gcc libc6-dev make cmake pkg-config libjansson-dev libmicrohttpd-dev libsqlite3-dev \
    libelf-dev libdw-dev liblz4-dev libzstd-dev libutf8proc-dev libcsv-dev
COPY . /source
RUN cmake -S /source -B /build -DCMAKE_BUILD_TYPE=Release -DBUILD_TESTING=OFF \
    && cmake --build /build --parallel "$(nproc)" \
    && cmake --install /build --prefix /opt/gpuerg --strip

FROM debian:12-slim
RUN apt-get update && apt-get install -y --no-install-recommends \
    libjansson4 libmicrohttpd12 libsqlite3-0 libelf1 libdw1 liblz4-1 libzstd1 libutf8proc2 libcsv3 \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/gpuerg /opt/gpuerg
# NVIDIA's container runtime then adds NVML, and no CUDA.
ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=utility
USER 65534:65534
EXPOSE 9477
ENTRYPOINT ["/opt/gpuerg/bin/gpuerg"]
CMD ["serve", "--listen", "0.0.0.0:9477"]
