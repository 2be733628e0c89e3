// What has failed at this revision, and who says so.
MATCH (e:Evidence {current: true, result: 'fail'})
RETURN e.kind AS kind, e.subject AS subject, e.producer AS producer, e.summary AS summary
ORDER BY kind, subject, producer
