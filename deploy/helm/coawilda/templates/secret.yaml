{{- if and .Values.existingSecret .Values.secrets }}
{{- fail "set existingSecret or secrets, not both" }}
{{- end }}
{{- if not .Values.existingSecret }}
{{- if not (and .Values.secrets.COAWILDA_REDIS_URL .Values.secrets.COAWILDA_WRITE_KEY) }}
{{- fail "set existingSecret, or both secrets.COAWILDA_REDIS_URL and secrets.COAWILDA_WRITE_KEY" }}
{{- end }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "coawilda.metadata" . | nindent 2 }}
data:
  {{- range $name, $value := .Values.secrets }}
  {{ $name }}: {{ $value | b64enc | quote }}
  {{- end }}
{{- end }}
