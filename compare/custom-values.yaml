# The schema of `spec`, and then the values that are offered for it.
- [{ type: string }, a, "", 1, true, [], {}, null]
- [{ type: integer }, 1, 1.5, "1", 1e3, 1e30]
- [{ type: integer, format: int32 }, 2147483647, 2147483648]
- [{ type: number }, 1, 1.5, a]
- [{ type: boolean, default: true }, false, null, 0]
- [{ type: string, nullable: true, default: a }, null]
- [{ type: string, nullable: true, enum: [a] }, null, a, b, 1]
- [{ x-kubernetes-int-or-string: true, pattern: "%$", minimum: 1 }, 1, 0, 5%, a, 1.5, true]
- [{ x-kubernetes-int-or-string: true, anyOf: [{ type: integer }, { type: string }] }, 1, a, {}]
- [{ type: number, minimum: 1, maximum: 3, exclusiveMaximum: true, multipleOf: 0.1 }, 1.3, 1.35, 3, 0]
- [{ type: integer, minimum: 0, exclusiveMinimum: true, multipleOf: 3 }, 0, 3, 4]
- [{ type: string, minLength: 2, maxLength: 3, pattern: "^[^b]+$" }, a, aa, 😀, 😀😀😀, b, bb, bbbb]
- [{ type: string, pattern: "^(a+)+$" }, aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!, "a\n"]
- [{ type: string, pattern: "(?i)^\\pL[[:digit:]]\\z" }, É1, "11"]
- [{ type: array, items: { type: string }, minItems: 1, maxItems: 2 }, [], [a], [a, b, 1], [null]]
- [{ type: array, items: { type: string, default: a } }, [null, b]]
- [{ type: array, items: { type: integer }, x-kubernetes-list-type: set }, [1, 2], [1, 2, 1, 1, 2]]
- - type: array
    x-kubernetes-list-type: map
    x-kubernetes-list-map-keys: [port, protocol]
    items: { type: object, required: [port], properties: { port: { type: integer }, protocol: { type: string, default: TCP } } }
  - [{ port: 1 }, { port: 1, protocol: UDP }]
  - [{ port: 1 }, { port: 1, protocol: TCP }]
  - [{ port: 1 }, { port: 1 }, { port: 1 }]
  - [{}]
- [{ type: object, required: [a], properties: { a: { type: string } } }, {}, { a: null }, { a: b, c: { d: 1 } }]
- [{ type: object, additionalProperties: { type: integer }, minProperties: 1, maxProperties: 2 }, {}, { a: 1, b: null }, { a.b: c }, { a: 1, b: 2, c: 3 }]
- [{ type: object, additionalProperties: { type: integer, default: 5 } }, { a: null }]
- [{ type: object, additionalProperties: true }, { a: 1, b: { c: 1 }, d: null }]
- [{ type: object, additionalProperties: false }, {}, { a: 1 }]
- [{ type: object, default: {}, properties: { a: { type: object, default: {}, properties: { b: { type: integer, default: 0 } } } } }, null, { a: { b: 1 } }]
- - { type: object, x-kubernetes-preserve-unknown-fields: true, properties: { a: { type: object, properties: { b: { type: integer } } } } }
  - { a: { b: 1, c: 2 }, d: { e: [{ f: null }], g: {} }, __proto__: { h: 1 }, constructor: 1 }
- [{ x-kubernetes-preserve-unknown-fields: true }, 1, [{ a: 1 }], { a: [1] }, null]
- [{ type: array, x-kubernetes-preserve-unknown-fields: true, items: { type: object } }, [{ a: 1 }]]
- - { type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true }
  - { apiVersion: v1, kind: Pod, spec: { a: 1 } }
  - { apiVersion: v1, kind: Pod, metadata: { name: A, labels: { a: b }, other: 1 } }
  - { apiVersion: a/b/c, kind: a_b, metadata: { name: a/b, namespace: A, labels: { "": a } } }
  - { apiVersion: v1, kind: Pod, metadata: { name: 1 } }
  - { apiVersion: 1, kind: Pod }
  - {}
- - { type: object, properties: { a: { type: integer }, b: { type: integer } }, oneOf: [{ required: [a] }, { required: [b] }] }
  - { a: 1 }
  - { a: 1, b: 1 }
  - {}
- [{ type: integer, anyOf: [{ maximum: 1 }, { minimum: 5 }], not: { enum: [7] } }, 1, 3, 7]
- [{ type: integer, allOf: [{ minimum: 1 }, { multipleOf: 2 }] }, 2, 3, -1]
- [{ type: string, format: date-time }, "2020-02-29T10:00:00.5+01:00", "2020-02-29t10:00:00z", "2021-02-29T10:00:00Z", "2020-01-01T24:00:00Z", "2020-01-01", ""]
- [{ type: string, format: date }, "2020-02-29", "2021-02-29", "2020-1-1"]
- [{ type: string, format: duration }, 1h30m, 2 days, "0", 1.5s, soon, "5"]
- [{ type: string, format: byte }, YQ==, YQ, "", a b=]
- [{ type: string, format: uri }, "https://a/b?c", /a, "mailto:a@b", a/b, "http://a b/"]
- [{ type: string, format: email }, a@b, A <a@b.c>, a, a b@c, a..b@c]
- [{ type: string, format: hostname }, a, a.example.com, a-b.com, -a, a_b.com, a.b1, a..com, 1.2.3.4]
- [{ type: string, format: ipv4 }, 1.2.3.4, 01.2.3.4, 1.2.3.256, "::1", "::ffff:1.2.3.4"]
- [{ type: string, format: ipv6 }, "::1", 1.2.3.4, "fe80::1%a"]
- [{ type: string, format: cidr }, 10.0.0.1/8, "::/0", 10.0.0.0, 10.0.0.0/33]
- [{ type: string, format: mac }, "00:1a:2b:3c:4d:5e", 001a.2b3c.4d5e, "00:1a:2b-3c:4d:5e", "00:1a"]
- [{ type: string, format: uuid4 }, 9f1c1c3e6b1a4c2e8a3b0123456789ab, 9f1c1c3e6b1a1c2e8a3b0123456789ab]
- [{ type: string, format: isbn }, 0-306-40615-2, 978-0-306-40615-7, 0-306-40615-3]
- [{ type: string, format: creditcard }, 4111 1111 1111 1111, 4111 1111 1111 1112]
- [{ type: string, format: ssn }, 123-45-6789, "123456789"]
- [{ type: string, format: hexcolor }, "#fff", ffff]
- [{ type: string, format: rgbcolor }, "rgb(0, 128,255)", "rgb(0,0,256)"]
- [{ type: string, format: unheard-of }, a]
- - type: object
    properties:
      min: { type: integer }
      max: { type: integer, maximum: 9 }
      namespace: { type: string, maxLength: 3 }
      a-b: { type: object, additionalProperties: { type: integer, x-kubernetes-validations: [{ rule: self > 0 }] } }
    x-kubernetes-validations:
      - { rule: self.min <= self.max, fieldPath: .min, reason: FieldValueForbidden }
      - { rule: "!has(self.__namespace__)", reason: FieldValueRequired }
      - { rule: "!has(self.a__dash__b) || !('x' in self.a__dash__b)", reason: FieldValueDuplicate, fieldPath: "['a-b'].x" }
  - { min: 1, max: 2 }
  - { min: 3, max: 2 }
  - { min: 11, max: 10 }
  - { min: 1 }
  - { min: 1, max: 2, namespace: a }
  - { min: 3, max: 2, namespace: long }
  - { min: 1, max: 2, a-b: { x: 1, z: 0 } }
- [{ type: string, maxLength: 9, x-kubernetes-validations: [{ rule: self == oldSelf }, { rule: "oldSelf.hasValue() || self == 'new'", optionalOldSelf: true }] }, new, old]
- [{ type: string, format: duration, x-kubernetes-validations: [{ rule: "self < duration('1h')" }] }, 59m, 1d]
