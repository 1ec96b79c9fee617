<R><Error><Code>C</Code></Error><Credentials><AccessKeyId>a</AccessKeyId><SecretAccessKey>b</SecretAccessKey><Expiration>2026-03-03T02:00:00Z</Expiration></Credentials></R>
