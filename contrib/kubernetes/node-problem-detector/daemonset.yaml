# Sets the condition GPUProblem on each GPU node, with the cause and host_action in its message.
# Build the image from the Dockerfile, put its name below, and then:
#
#     kubectl apply -f daemonset.yaml
#     kubectl describe node NAME | grep GPUProblem
#
# A condition alone stops no pod. Cordon or drain on it with your own controller or alert.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: cuprobe
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: cuprobe
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: system:node-problem-detector
subjects:
  - kind: ServiceAccount
    name: cuprobe
    namespace: kube-system
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: cuprobe
  namespace: kube-system
spec:
  selector:
    matchLabels:
      app: cuprobe
  template:
    metadata:
      labels:
        app: cuprobe
    spec:
      serviceAccountName: cuprobe
      # The GPU Operator's label. A label of your own is better: it stays when the cards vanish.
      nodeSelector:
        nvidia.com/gpu.present: "true"
      tolerations:
        - operator: Exists
      # To see whether a job is using the GPUs.
      hostPID: true
      containers:
        - name: detector
          image: my-detector
          command:
            - /node-problem-detector
            - --config.custom-plugin-monitor=/config/cuprobe-monitor.json
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
          # To open the GPUs and the kernel log.
          securityContext:
            privileged: true
          # There is no memory limit, since the driver's share grows with the number of GPUs.
          resources:
            requests:
              cpu: 50m
              memory: 128Mi
          volumeMounts:
            - name: host
              mountPath: /host
              readOnly: true
              mountPropagation: HostToContainer
      volumes:
        - name: host
          hostPath:
            path: /
