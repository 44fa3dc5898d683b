# `gpuerg serve` on every node with an NVIDIA GPU. Set `image` to where you pushed the Dockerfile's.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: gpuerg
  labels:
    app.kubernetes.io/name: gpuerg
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: gpuerg
  template:
    metadata:
      labels:
        app.kubernetes.io/name: gpuerg
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9477"
    spec:
      # The driver names processes by the node's ids.
      hostPID: true
      # It gives the pod every GPU's sensor, and takes none from the scheduler.
      runtimeClassName: nvidia
      automountServiceAccountToken: false
      nodeSelector:
        nvidia.com/gpu.present: "true"
      tolerations:
        - key: nvidia.com/gpu
          operator: Exists
          effect: NoSchedule
      containers:
        - name: gpuerg
          image: gpuerg
          imagePullPolicy: IfNotPresent
          args: [serve, --listen, "0.0.0.0:9477"]
          ports:
            - name: metrics
              containerPort: 9477
          readinessProbe:
            httpGet:
              path: /healthz
              port: metrics
          resources:
            requests:
              cpu: 50m
              memory: 64Mi
            limits:
              memory: 256Mi
          securityContext:
            runAsNonRoot: true
            runAsUser: 65534
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
            seccompProfile:
              type: RuntimeDefault
          volumeMounts:
            # Only the links' names are read. The logs that they lead to are not mounted.
            - name: containers
              mountPath: /var/log/containers
              readOnly: true
      volumes:
        - name: containers
          hostPath:
            path: /var/log/containers
            type: Directory
