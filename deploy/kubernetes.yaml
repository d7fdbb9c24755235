# A daemon for each GPU. It needs the image, a Secret `sktune` with tls.crt, tls.key and tokens, and
# a claim `sktune-matrices` with the matrices to tune ahead of time: see docs/deployment.md.
apiVersion: v1
kind: ConfigMap
metadata:
  name: sktune
data:
  sktune.toml: |
    listen = ["0.0.0.0:7411"]
    probes = "0.0.0.0:7412"
    metrics = "0.0.0.0:9411"
    db = "/var/lib/sktune/plans.db"
    require-gpu = true
    threads = 8
    log-format = "json"
    tls-cert = "/etc/sktune-secrets/tls.crt"
    tls-key = "/etc/sktune-secrets/tls.key"
    tokens = "/etc/sktune-secrets/tokens"
    admin = ["admin"]
---
# It gives each pod a name, sktune-0.sktune and so on. A handle lives in one pod, so clients need
# either such a name or a proxy that hashes their routing header.
apiVersion: v1
kind: Service
metadata:
  name: sktune
spec:
  clusterIP: None
  selector: {app: sktune}
  ports:
    - {name: grpc, port: 7411}
    - {name: metrics, port: 9411}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: sktune
spec:
  serviceName: sktune
  replicas: 1
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: sktune}
  template:
    metadata:
      labels: {app: sktune}
    spec:
      automountServiceAccountToken: false
      # Variables named after a Service called sktune could be taken for settings.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        - name: tune
          image: &image sktune:0.1.0
          command: [sktune, tune, /matrices]
          # A plan is stored for the threads and the GPU that tuned it, so both containers have the
          # same. The pod asks for the larger of their requests, not for the sum.
          resources: &resources
            limits: {cpu: "8", memory: 32Gi, nvidia.com/gpu: "1"}
          securityContext: &confinement
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - &config {name: config, mountPath: /etc/sktune}
            - &plans {name: plans, mountPath: /var/lib/sktune}
            - &scratch {name: scratch, mountPath: /tmp}
            - {name: matrices, mountPath: /matrices, readOnly: true}
      containers:
        - name: sktuned
          image: *image
          resources: *resources
          securityContext: *confinement
          ports:
            - {name: grpc, containerPort: 7411}
            - {name: metrics, containerPort: 9411}
          startupProbe:
            grpc: {port: 7412}
            periodSeconds: 2
            failureThreshold: 60
          readinessProbe:
            grpc: {port: 7412}
            periodSeconds: 2
          livenessProbe:
            grpc: {port: 7412}
            timeoutSeconds: 5
            failureThreshold: 6
          volumeMounts:
            - *config
            - *plans
            - *scratch
            - {name: secrets, mountPath: /etc/sktune-secrets, readOnly: true}
      volumes:
        - name: config
          configMap: {name: sktune}
        - name: secrets
          secret: {secretName: sktune, defaultMode: 0440}
        - name: scratch
          emptyDir: {}
        - name: matrices
          persistentVolumeClaim: {claimName: sktune-matrices, readOnly: true}
  # SQLite's write-ahead log needs a local or block volume, not NFS.
  volumeClaimTemplates:
    - metadata:
        name: plans
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 2Gi}
