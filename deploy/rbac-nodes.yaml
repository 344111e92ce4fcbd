# Optional: lets approved actions cordon and uncordon nodes. It also needs `nodes = true` under
# [actions] in oncall.toml.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: oncall-bot-nodes
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: oncall-bot-nodes
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: oncall-bot-nodes
subjects:
  - kind: ServiceAccount
    name: oncall-bot
    namespace: oncall
---
# Kubernetes keeps the Events of nodes in the default namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: oncall-bot-node-events
  namespace: default
rules:
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: oncall-bot-node-events
  namespace: default
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: oncall-bot-node-events
subjects:
  - kind: ServiceAccount
    name: oncall-bot
    namespace: oncall
