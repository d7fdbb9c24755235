# From the repository's root: docker build -f deploy/Dockerfile -t sktune .
FROM debian:12 AS build
COPY . /source
RUN /source/dev package

FROM debian:12-slim
COPY --from=build /source/build/sktune_*.deb /tmp/
# The user has a fixed number, by which Kubernetes can tell that it is not root.
RUN useradd --uid 10001 --user-group --home-dir /var/lib/sktune --shell /usr/sbin/nologin sktune \
 && apt-get update \
 && apt-get install --yes --no-install-recommends /tmp/sktune_*.deb \
 && rm -r /tmp/sktune_*.deb /var/lib/apt/lists/* \
 && install -d -o sktune -g sktune /run/sktune
# NVIDIA's container runtime mounts the OpenCL driver, but does not register it.
RUN mkdir -p /etc/OpenCL/vendors && echo libnvidia-opencl.so.1 > /etc/OpenCL/vendors/nvidia.icd

ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility SKTUNE_CONFIG=/etc/sktune/sktune.toml
USER 10001:10001
VOLUME /var/lib/sktune
CMD ["sktuned"]
