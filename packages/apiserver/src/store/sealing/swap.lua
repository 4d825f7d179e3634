-- Gives an object's value another encoding, unless it has changed meanwhile. That is no commit: its revision stays.
--
-- KEYS   objects
-- ARGV   the key, the value that it must have, the new value

if redis.call('HGET', KEYS[1], ARGV[1]) == ARGV[2] then
  redis.call('HSET', KEYS[1], ARGV[1], ARGV[3])
end
