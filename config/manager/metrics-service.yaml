apiVersion: v1
kind: Service
metadata:
  name: capiflags-metrics
  namespace: capiflags-system
spec:
  selector:
    app.kubernetes.io/name: capiflags
  ports:
  - name: metrics
    port: 8443
    targetPort: metrics
