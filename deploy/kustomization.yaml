# For a Postgres of your own. docs/operations.md says how to make secrets/.
# A generated name ends in a hash of its content, so a change restarts the pods that use it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: taskloom

resources:
  - kubernetes/namespace.yaml
  - kubernetes/nats.yaml
  - kubernetes/writer.yaml
  - kubernetes/reader.yaml
  - kubernetes/background.yaml
  - kubernetes/gateway.yaml

patches:
  - path: kubernetes/every-service.yaml
    target: {kind: Deployment}

images:
  - {name: taskloom, newName: taskloom, newTag: 0.1.0}

configMapGenerator:
  - name: settings
    literals:
      - TASKLOOM_ALLOWED_HOSTS=taskloom.example.com
      - TASKLOOM_PUBLIC_NATS_URL=tls://nats.example.com:4222
      - TASKLOOM_PARTITIONS=4
      - TASKLOOM_STREAM_REPLICAS=3
      - TASKLOOM_SECRETS_DIR=/run/taskloom
      - TASKLOOM_CA_FILE=/run/taskloom/ca.crt
      - PGSSLMODE=verify-full
      - PGSSLROOTCERT=/run/taskloom/postgres-ca.crt
  - name: nats
    files: [nats/nats.conf, nats/cluster.conf]
    options:
      labels: {app.kubernetes.io/part-of: nats}

secretGenerator:
  - name: services
    files:
      - secrets/ca.crt
      - secrets/postgres-ca.crt
      - secrets/taskloom_database_url
      - secrets/taskloom_nats_url
  - name: auth
    files: [secrets/taskloom_nats_system_url, secrets/taskloom_nats_issuer_seed]
  - name: gateway
    files: [secrets/gateway.crt, secrets/gateway.key]
  - name: nats
    files: [secrets/accounts.conf, secrets/ca.crt, secrets/nats.crt, secrets/nats.key]
    options:
      labels: {app.kubernetes.io/part-of: nats}
