service:
  gets its defaults:
    stored:
      spec.type: ClusterIP
      spec.ports.0.protocol: TCP
      spec.ports.1.targetPort: 53
      spec.ipFamilies: [IPv4]
      spec.ipFamilyPolicy: SingleStack
      spec.externalTrafficPolicy: Cluster
  its name starts with a letter: { set: { metadata.name: 1a }, refused: [Invalid metadata.name] }
  needs a port: { set: { spec.ports: null }, refused: [Required spec.ports] }
  several ports have names: { set: { spec.ports.1.name: null }, refused: ["Required spec.ports[1].name"] }
  ports differ:
    {
      set: { spec.ports.1: { name: http, port: 80 } },
      refused: ["Duplicate spec.ports[1].name", "Duplicate spec.ports[1]"],
    }
  has no node port: { set: { spec.ports.0.nodePort: 30079 }, refused: ["Forbidden spec.ports[0].nodePort"] }
  is not on loopback: { set: { spec.externalIPs: [127.0.0.1] }, refused: ["Invalid spec.externalIPs[0]"] }
  nor on loopback in IPv6's spelling:
    { set: { spec.externalIPs: ["::ffff:127.0.0.1"] }, refused: ["Invalid spec.externalIPs[0]"] }
  its address is in the range: { set: { spec.clusterIP: 10.97.0.1 }, refused: [Invalid spec.clusterIPs] }
  the first address is the API's: { set: { spec.clusterIP: 10.96.0.1 }, refused: [Invalid spec.clusterIPs] }
  cannot have IPv6: { set: { spec.ipFamilies: [IPv6] }, refused: ["Invalid spec.ipFamilies[0]"] }
  cannot require two stacks:
    { set: { spec.ipFamilyPolicy: RequireDualStack }, refused: [Invalid spec.ipFamilyPolicy] }
  may prefer them: { set: { spec.ipFamilyPolicy: PreferDualStack }, stored: { spec.ipFamilies: [IPv4] } }
  loses its traffic policy with its external addresses:
    update: { spec.externalIPs: null }
    stored: { spec.externalTrafficPolicy: null }
fixedService:
  shows its ports: { row: sample|NodePort|10.96.0.77|<none>|80:30077/TCP|2m|<none> }
  its node port is in the range:
    { set: { spec.ports.0.nodePort: 80 }, refused: ["Invalid spec.ports[0].nodePort"] }
  one port over two protocols has one node port:
    set: { spec.ports: [{ name: a, port: 53, nodePort: 30077 }, { name: b, port: 53, protocol: UDP }] }
    stored: { spec.ports.1.nodePort: 30077 }
  keeps what an update leaves out:
    update: { spec: { type: NodePort, ports: [{ port: 81 }] } }
    stored: { spec.clusterIP: 10.96.0.77, spec.ports.0.nodePort: 30077 }
  keeps its address: { update: { spec.clusterIP: 10.96.0.78 }, refused: ["Invalid spec.clusterIPs[0]"] }
  becomes a ClusterIP:
    update: { spec.type: ClusterIP }
    stored: { spec.clusterIP: 10.96.0.77, spec.ports.0.nodePort: null, spec.externalTrafficPolicy: null }
  but not with a new node port:
    update: { spec.type: ClusterIP, spec.ports.0.nodePort: 30079 }
    refused: ["Forbidden spec.ports[0].nodePort"]
  becomes an ExternalName:
    update: { spec.type: ExternalName, spec.externalName: example.com }
    stored: { spec.clusterIP: null, spec.clusterIPs: null, spec.ipFamilies: null, spec.ipFamilyPolicy: null }
headlessService:
  without a selector has both families:
    stored: { spec.clusterIPs: [None], spec.ipFamilies: [IPv4, IPv6], spec.ipFamilyPolicy: RequireDualStack }
  with one has the cluster's: { set: { spec.selector.a: b }, stored: { spec.ipFamilies: [IPv4] } }
  gives a family up: { update: { spec.ipFamilyPolicy: SingleStack }, stored: { spec.ipFamilies: [IPv4] } }
  has no node ports: { set: { spec.type: NodePort }, refused: ["Invalid spec.clusterIPs[0]"] }
externalService:
  shows its name: { row: sample|ExternalName|<none>|example.com.|<none>|2m|<none> }
  has no address: { set: { spec.clusterIP: 10.96.0.77 }, refused: [Forbidden spec.clusterIPs] }
  becomes a ClusterIP:
    update: { spec: { clusterIP: 10.96.0.76, ports: [{ port: 80 }] } }
    stored: { spec.clusterIPs: [10.96.0.76], spec.ipFamilies: [IPv4] }
balancedService:
  shows where it is reached:
    set: { spec.clusterIP: 10.96.0.75, spec.allocateLoadBalancerNodePorts: false }
    status: { status.loadBalancer.ingress.0.ipMode: null }
    stored: { status.loadBalancer.ingress.0.ipMode: VIP }
    row: sample|LoadBalancer|10.96.0.75|192.0.2.1,lb.example.com|80/TCP|2m|<none>
  its health check has a port of its own:
    set: { spec.ports.0.nodePort: 30078 }
    refused: [Invalid spec.healthCheckNodePort]
  keeps that port and its class:
    update: { spec.healthCheckNodePort: 30079, spec.loadBalancerClass: other }
    refused: [Forbidden spec.healthCheckNodePort, Invalid spec.loadBalancerClass]
  gives the port up:
    { update: { spec.externalTrafficPolicy: Cluster }, stored: { spec.healthCheckNodePort: null } }
  becomes a NodePort:
    status: {}
    update: { spec.type: NodePort, spec.loadBalancerSourceRanges: null }
    stored:
      spec.healthCheckNodePort: null
      spec.loadBalancerClass: null
      spec.allocateLoadBalancerNodePorts: null
      status.loadBalancer: {}
