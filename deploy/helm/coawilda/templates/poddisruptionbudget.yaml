apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "coawilda.metadata" . | nindent 2 }}
spec:
  maxUnavailable: {{ .Values.maxUnavailable }}
  # A pod that cannot start serves nobody, so it should not hold up a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "coawilda.selector" . | nindent 6 }}
