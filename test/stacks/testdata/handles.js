setInterval(() => {}, 1e6);
setInterval(() => {}, 1e6).unref();
require('fs').watch(__filename);
require('dgram').createSocket('udp4').bind(0, '127.0.0.1').unref();
