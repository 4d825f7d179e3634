-- Puts a restored store in the place of whatever is there, in one step and in a new epoch.
--
-- KEYS   meta, log, objects, claims, the restored objects, the restored claims, the three of history
-- ARGV   format version, the backup's revision, the key for Secrets ('' for none)

beginEpochAfter(ARGV[2])
for at = 3, 4 do
  redis.call('UNLINK', KEYS[at])
  if redis.call('EXISTS', KEYS[at + 2]) == 1 then
    redis.call('RENAME', KEYS[at + 2], KEYS[at])
  end
end
-- The backup may be of a store whose Secrets were in the clear.
redis.call('HSET', meta, 'format', ARGV[1], 'resealing', 1)
redis.call('HDEL', meta, 'secretsKey', 'history')
-- It says how to take changes back from a present that is no more.
redis.call('UNLINK', KEYS[7], KEYS[8], KEYS[9])
if ARGV[3] ~= '' then
  redis.call('HSET', meta, 'secretsKey', ARGV[3])
end
