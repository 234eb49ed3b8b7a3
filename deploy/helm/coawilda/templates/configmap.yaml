apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "coawilda.metadata" . | nindent 2 }}
data:
  coawilda.toml: {{ toJson .Values.config }}
