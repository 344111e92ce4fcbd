# Optional: lets approved actions run. Apply it in each namespace of ONCALL_NAMESPACES:
#
#   kubectl apply -n shop -f deploy/rbac-write.yaml
#
# RBAC cannot narrow `patch` to some fields. Whoever holds the bot's token can run any image here.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: oncall-bot-write
rules:
  # Roll back, restart, scale, and set CPU or memory.
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets]
    verbs: [patch]
  # Evict a pod, and leave an Event that names the approver.
  - apiGroups: [""]
    resources: [pods/eviction, events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: oncall-bot-write
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: oncall-bot-write
subjects:
  - kind: ServiceAccount
    name: oncall-bot
    namespace: oncall
