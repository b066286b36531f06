<soapenv:Envelope xmlns:soapenv="http://schemas.xmlsoap.org/soap/envelope/" xmlns:fin="urn:library:fines">
  <soapenv:Header/>
  <soapenv:Body>
    <fin:GetFine><fin:member>${member}</fin:member><fin:title>${title}</fin:title></fin:GetFine>
  </soapenv:Body>
</soapenv:Envelope>
