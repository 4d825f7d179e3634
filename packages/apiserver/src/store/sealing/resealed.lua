-- Ends a resealing by dropping the log, which holds the values as they were.
--
-- KEYS   meta, log
-- ARGV   the key that was sealed with. If a later one is in force, its resealing is still to be done

if (redis.call('HGET', meta, 'secretsKey') or '') == ARGV[1] and redis.call('HDEL', meta, 'resealing') == 1 then
  beginEpochAfter(0)
end
