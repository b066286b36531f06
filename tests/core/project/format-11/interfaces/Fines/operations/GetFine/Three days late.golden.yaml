body: |-
  <s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Body><GetFineResponse xmlns="urn:fines"><amount>1.50</amount></GetFineResponse></s:Body></s:Envelope>
contentType: 'text/xml; charset=utf-8'
ignore: []
savedAt: "2027-01-02T15:51:54.282Z"
