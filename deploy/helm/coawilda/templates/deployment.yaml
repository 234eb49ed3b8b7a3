apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "coawilda.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  progressDeadlineSeconds: {{ add .Values.startupSeconds 300 }}
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      {{- include "coawilda.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "coawilda.selector" . | nindent 8 }}
        {{- with .Values.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      annotations:
        # Settings are read at the start, so a change has to replace the pods.
        checksum/settings: {{ list .Values.config .Values.secrets | toJson | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      # For a Service named coawilda, Kubernetes would set COAWILDA_PORT=tcp://..., which is also a setting.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: {{ .Values.terminationGracePeriodSeconds }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      initContainers:
        # numba reads compiled kernels only from a folder that it can write to, and the image is read-only.
        - name: copy-kernels
          {{- include "coawilda.container" . | nindent 10 }}
          command: [cp, -R, /var/cache/coawilda/., /kernels]
          volumeMounts:
            - {name: kernels, mountPath: /kernels}
      containers:
        - name: coawilda
          {{- include "coawilda.container" . | nindent 10 }}
          args: [serve, --host, 0.0.0.0, --port, "8000", --config, /etc/coawilda/coawilda.toml]
          envFrom:
            - secretRef:
                name: {{ include "coawilda.secretName" . }}
          env:
            # Named again so that a pod does not start without it. Each would keep a store of its own, and lose it.
            - name: COAWILDA_REDIS_URL
              valueFrom:
                secretKeyRef:
                  name: {{ include "coawilda.secretName" . }}
                  key: COAWILDA_REDIS_URL
            {{- with .Values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          # Not the image's /data, which is a volume. With an empty URL, a pod fails here instead of storing to it.
          workingDir: /
          ports:
            - {name: http, containerPort: 8000}
          startupProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: {{ div .Values.startupSeconds 2 }}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
            failureThreshold: 2
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 10
            failureThreshold: 6
          lifecycle:
            # Requests keep arriving until every node has heard that the pod is going.
            preStop:
              exec:
                command: [sleep, "5"]
          volumeMounts:
            - {name: config, mountPath: /etc/coawilda, readOnly: true}
            - {name: kernels, mountPath: /var/cache/coawilda}
            - {name: tmp, mountPath: /tmp}
            {{- with .Values.volumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: config
          configMap:
            name: {{ include "coawilda.name" . }}
        - {name: kernels, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        {{- with .Values.volumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "coawilda.selector" . | nindent 14 }}
      {{- range $field, $value := pick .Values "imagePullSecrets" "nodeSelector" "tolerations" "affinity" }}
      {{- with $value }}
      {{ $field }}:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
