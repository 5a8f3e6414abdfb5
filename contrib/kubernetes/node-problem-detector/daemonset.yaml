# Sets the condition GPUProblem on each GPU node, with the cause and host_action in its message.
# Build the image from the Dockerfile, put its name below, and then:
#
#     kubectl apply -f daemonset.yaml
#     kubectl describe node NAME | grep GPUProblem
#
# A condition alone stops no pod. Cordon or drain on it with your own controller or alert.
#
# cuprobe remembers a fault in the node's /var/lib/cuprobe, so the condition outlasts jobs, this pod
# and, for a card that needs a repair, a reboot. To record a repair, find the node's pod, and give it
# the card's PCI address. The next check clears the condition.
#
#     kubectl -n kube-system get pods -l app=cuprobe --field-selector spec.nodeName=NAME
#     kubectl -n kube-system exec POD -- check-gpus.sh --repaired ADDRESS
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
      # This gives the pod the node's host name, under which the record of faults is kept.
      hostNetwork: true
      containers:
        - name: detector
          image: my-detector
          command:
            - /node-problem-detector
            - --config.custom-plugin-monitor=/config/cuprobe-monitor.json
            # The node's ports are left to a detector that may already run there.
            - --port=0
            - --prometheus-port=0
          env:
            # For so many seconds after boot, a driver that is not ready makes the condition Unknown.
            - name: CUPROBE_DRIVER_WAIT
              value: "900"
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
            - name: record
              mountPath: /var/lib/cuprobe
      volumes:
        - name: host
          hostPath:
            path: /
        - name: record
          hostPath:
            path: /var/lib/cuprobe
            type: DirectoryOrCreate
