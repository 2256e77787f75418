# Queries, and the token check of each NATS connection.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: reader
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: reader}
  template:
    metadata:
      labels: {app.kubernetes.io/name: reader}
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: reader}
      containers:
        - name: taskloom
          args: [serve, auth, reader]
          resources:
            requests: {cpu: 500m, memory: 256Mi}
            limits: {memory: 1Gi}
      volumes:
        - name: secrets
          projected:
            defaultMode: 0440
            sources:
              - secret: {name: services}
              - secret: {name: auth}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: reader
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: reader}
