# Build from the root of the repository. The image holds rddbatch and no other
# program; for Streaming or a pipe step, start the second stage from one that has yours.
FROM golang:1.26 AS build
ENV CGO_ENABLED=0 GOTOOLCHAIN=auto
WORKDIR /src
COPY . .
RUN go build -trimpath -ldflags '-s -w' -o /image/usr/bin/rddbatch ./cmd/rddbatch \
 && install -D -m 644 /etc/ssl/certs/ca-certificates.crt /image/etc/ssl/certs/ca-certificates.crt \
 && install -d -m 1777 /image/tmp

FROM scratch
COPY --from=build /image /
USER 65532:65532
ENTRYPOINT ["/usr/bin/rddbatch"]
