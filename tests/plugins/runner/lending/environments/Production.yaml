endpoints:
  Library: ${base}/live/v1
id: 01JH7Q2M4KX9T3V8B6N5R00003
name: Production
order: 1
properties:
  branch: ${secret:live_branch}
protected: true
