/** Each is true. The comparison suite asks Kubernetes the same. */
export const TRUTHS = String.raw`
1 + 2 * 3 == 7 && 7 / 2 == 3 && -7 % 2 == -1 && 7.0 / 2.0 == 3.5 && 1u + 2u == 3u
-9223372036854775808 < 0 && 1 < 1.5 && 2u > 1 && dyn(1) == 1.0 && dyn(1) != 'a'
(1 / 0 == 1 || true) && !(1 / 0 == 1 && false) && [0, 1].exists(x, 1 / x == 1)
'a' + 'b' == 'ab' && 'a' < 'b' && b'a' + b'b' == b'ab' && size('😀é') == 2 && size(bytes('é')) == 2
int('12') == 12 && int(1.9) == 1 && double('1e3') == 1000.0 && bool('true') && string(b'a') == 'a'
string(1.5) == '1.5' && string(1e6) == '1e+06' && string(12u) == '12' && uint('3') == 3u
type(1) == int && type('') == string && type([]) == list && type(null) == null_type && type(1) != type(1.0)
2 in [1, 2] && 'a' in {'a': 1} && {'a': 1}.a == 1 && {1: 'x'}[1] == 'x' && has({'a': 1}.a) && !has({'a': 1}.b)
[1, 2].all(x, x > 0) && [1, 2].exists_one(x, x > 1) && {'a': 1}.all(k, k == 'a')
[1, 2, 3].filter(x, x > 1).map(x, x * 2) == [4, 6] && [1, 2].map(x, x > 1, x + 1) == [3]
[[1], [2]].map(x, x.map(x, x + 1)) == [[2], [3]] && [1, 2] + [3] == [1, 2, 3] && [1, 2] != [2, 1]
[5, 6].all(i, v, v == i + 5) && {'a': 1}.exists(k, v, k == 'a' && v == 1) && [1, 1].existsOne(i, v, i == v)
[5, 6].transformList(i, v, i > 0, v + i) == [7] && {'a': 1}.transformMap(k, v, v + 1) == {'a': 2}
{'a': 'b'}.transformMapEntry(k, v, {v: k}) == {'b': 'a'}
{'a': 1}.?a.orValue(2) == 1 && {'a': 1}[?'b'].orValue(2) == 2 && ![1][?3].hasValue()
{'a': {'b': 1}}.?x.b == optional.none() && optional.none().or(optional.of(1)).value() == 1
optional.of(1).optMap(x, x + 1) == optional.of(2) && !optional.ofNonZeroValue('').hasValue()
optional.of(1).optFlatMap(x, [7][?x]) == optional.none() && [1, 2].last() == optional.of(2)
'héllo'.charAt(1) == 'é' && '😀ab'.indexOf('b') == 2 && 'abab'.lastIndexOf('a') == 2 && 'abab'.indexOf('a', 1) == 2
'😀abc'.substring(1, 3) == 'ab' && ' a '.trim() == 'a' && 'ÉA'.lowerAscii() == 'Éa' && 'a'.upperAscii() == 'A'
'a.b.c'.split('.', 2) == ['a', 'b.c'] && 'ab'.split('') == ['a', 'b'] && ['a', 'b'].join('-') == 'a-b'
'aaa'.replace('a', '$&', 2) == '$&$&a' && 'ab'.replace('', '-') == '-a-b-' && 'aa'.replace('a', 'b', 0) == 'aa'
'%s has %d, %.2f%% %x'.format(['a', 1, 1.5, 255]) == 'a has 1, 1.50% ff' && strings.quote('a"') == '"a\\""'
'%s %s'.format([['a'], {'b': 1}]) == '["a"] {"b":1}'
'abc'.matches('b') && !'abc'.matches('^b') && 'A'.matches('(?i)^[[:lower:]]\\z') && !'a\n'.matches('^a$')
'a1b22'.find('[0-9]+') == '1' && 'a1b22'.findAll('[0-9]+') == ['1', '22'] && 'a1b2'.findAll('[0-9]', 1) == ['1']
[1, 2].isSorted() && [1, 2].sum() == 3 && [1.5].sum() == 1.5 && [2, 1].min() == 1 && ['a', 'b'].max() == 'b'
[1, 2, 1].indexOf(1) == 0 && [1, 2, 1].lastIndexOf(1) == 2
sets.contains([1, 2], [2]) && sets.equivalent([1, 1], [1]) && !sets.intersects([1], [2])
duration('1h30m') == duration('5400s') && string(duration('-1.5s')) == '-1.5s' && duration('90m').getHours() == 1
timestamp('2024-03-01T00:00:00Z') - duration('24h') == timestamp('2024-02-29T01:00:00+01:00')
string(timestamp('2024-01-01T00:00:00.000000100Z')) == '2024-01-01T00:00:00.0000001Z' && int(timestamp(5)) == 5
timestamp('2024-07-01T12:00:00Z').getHours('America/New_York') == 8 && timestamp(0).getMinutes('-00:30') == 30
timestamp('2024-02-01T12:00:00Z').getDayOfYear() == 31 && timestamp(0).getDayOfWeek() == 4
quantity('1Ki') == quantity('1024') && quantity('1').isGreaterThan(quantity('999m')) && !isQuantity('1GB')
quantity('1k').add(1).sub(quantity('2')).asInteger() == 999 && quantity('500m').asApproximateFloat() == 0.5
isIP('::1') && !isIP('01.2.3.4') && !isIP('::ffff:1.2.3.4') && ip('::1').isLoopback() && ip('8.8.8.8').isGlobalUnicast()
!ip.isCanonical('2001:DB8::1') && string(ip('2001:db8:0:0:0:0:0:1')) == '2001:db8::1' && ip('1.2.3.4').family() == 4
cidr('10.0.0.0/8').containsIP('10.1.2.3') && !cidr('10.0.0.0/8').containsCIDR('10.0.0.0/7') && !isCIDR('10.0.0.0/33')
cidr('10.1.2.3/8').masked() == cidr('10.0.0.0/8') && string(cidr('2001:db8::1/32').masked()) == '2001:db8::/32'
url('https://u@[::1]:443/a b?k=1&k=2').getHost() == '[::1]:443' && url('https://[::1]/').getHostname() == '::1'
url('https://a/b c').getEscapedPath() == '/b%20c' && url('/a?k=1&k=2').getQuery() == {'k': ['1', '2']}
isURL('/a') && isURL('mailto:a@b') && !isURL('a/b') && !isURL('https://a:b/') && url('HTTP://a').getScheme() == 'http'
semver('1.2.3').minor() == 2 && semver('1.0.0-rc.2').isLessThan(semver('1.0.0-rc.10')) && !isSemver('v1.0')
semver('v1.02', true) == semver('1.2.0') && semver('1.0.0').compareTo(semver('1.0.0-a')) == 1
!format.dns1123Label().validate('a-b').hasValue() && format.named('uuid').value().validate('x').hasValue()
!format.dns1123LabelPrefix().validate('a-').hasValue() && !format.named('other').hasValue()
`
  .trim()
  .split("\n");

/** True as well, but Kubernetes 1.34 doesn't yet take new expressions with these functions. */
export const NEWER_TRUTHS = [
  "[2, 1].sort() == [1, 2] && [1, 2].sortBy(x, -x) == [2, 1] && [1, 2].reverse() == [2, 1]",
  "[[1], [2]].flatten() == [1, 2] && [1, 2, 3].slice(1, 2) == [2] && lists.range(2) == [0, 1]",
  "[1, 2, 1].distinct() == [1, 2]",
];

/** Each compiles, and fails with this message. */
export const FAILURES = [
  ["1 / 0 == 1", "division by zero"],
  ["9223372036854775807 + 1 > 0", "overflow"],
  ["0u - 1u > 0u", "overflow"],
  ["[1][1] == 1", "index out of bounds: 1"],
  ["{'a': 1}.b == 1", "no such key: b"],
  ["dyn(1) + dyn('a') == 1", "no such overload"],
  ["[0, 1].all(x, 1 / x == 1)", "division by zero"],
  ["optional.none().value() == 1", "optional.none() dereference"],
  ["'a'.substring(2) == ''", "index out of range: 2"],
  ["quantity('1.5').asInteger() == 1", "cannot convert value to integer"],
];

/** None of these compiles. */
export const MISTAKES = [
  ["1 +", "Syntax error"],
  ["nothing == 1", "undeclared reference to 'nothing'"],
  ["'a'.shout()", "undeclared reference to 'shout'"],
  ["1 == 'a'", "found no matching overload for '_==_' applied to '(int, string)'"],
  ["1 + 1.0 > 0", "found no matching overload for '_+_' applied to '(int, double)'"],
  ["[1, 'a'] == []", "expected type 'int' but found 'string'"],
  ["[1].all(x, x)", "found no matching overload"],
  ["'a'.matches('(?=a)')", "invalid"],
  ["duration('1d') > duration('1h')", "invalid duration argument"],
  ["timestamp('2023-02-30T00:00:00Z') > timestamp(0)", "invalid timestamp argument"],
  ["1 + 1", "must evaluate to bool"],
];
