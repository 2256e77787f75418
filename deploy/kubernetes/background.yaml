# What follows the log and the time.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: background
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: background}
  template:
    metadata:
      labels: {app.kubernetes.io/name: background}
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: background}
      containers:
        - name: taskloom
          args: [serve, resolver, projector, clock]
          resources:
            requests: {cpu: 500m, memory: 256Mi}
            limits: {memory: 1Gi}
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
  name: background
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: background}
