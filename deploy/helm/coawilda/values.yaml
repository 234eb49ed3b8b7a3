# docs/kubernetes.md explains how to install and size the chart.

image:
  # Required. No image is published, so build the Dockerfile and push it to your own registry.
  repository: ""
  # By default, the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Each pod holds the whole model and applies every write. More pods serve more reads.
replicas: 2

# The name of a Secret of yours. Each of its keys becomes a variable: it must have COAWILDA_REDIS_URL and
# COAWILDA_WRITE_KEY, and may have COAWILDA_READ_KEY or any other setting.
existingSecret: ""
# Or the same keys, for the chart to make the Secret from. Helm keeps values in the release's history.
secrets: {}

# The text of the service's TOML file, such as `coawilda tune` writes. It goes into a ConfigMap, so put no key in it.
config: ""
# More variables, in the form that a container takes: [{name: ..., value: ...}].
env: []

# For one worker and about a million users. The memory limit leaves room for a second model, which a pod holds
# while it reloads or rebuilds. There is no CPU limit, because throttling would stall lists.
resources:
  requests:
    cpu: "1"
    memory: 2Gi
  limits:
    memory: 4Gi

# How long a pod may take to compile its kernels, load the snapshot and apply the log after it.
startupSeconds: 600
# How long it may take to finish its requests and write a last snapshot.
terminationGracePeriodSeconds: 120

# How many pods a node's drain may take away at once.
maxUnavailable: 1

service:
  type: ClusterIP
  port: 8000
  annotations: {}

podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
# For files that settings name, such as the certificate of Redis's authority.
volumes: []
volumeMounts: []
