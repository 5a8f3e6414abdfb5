# Adds cuprobe to node-problem-detector's own image. In a copy of this folder:
#
#     cp "$(command -v cuprobe)" .
#     docker build --build-arg BASE=IMAGE -t my-detector .
ARG BASE
FROM $BASE
COPY cuprobe check-gpus.sh /usr/local/bin/
COPY cuprobe-monitor.json /config/
