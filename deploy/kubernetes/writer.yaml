# Each partition has one active writer, and the other stands by.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: writer
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: writer}
  template:
    metadata:
      labels: {app.kubernetes.io/name: writer}
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: writer}
      containers:
        - name: taskloom
          args: [serve, writer]
          resources:
            requests: {cpu: 1, memory: 512Mi}
            limits: {memory: 2Gi}
      volumes:
        - name: secrets
          projected:
            defaultMode: 0440
            sources:
              - secret: {name: services}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: writer
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: writer}
