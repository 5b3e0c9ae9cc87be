from cxreport.gateway.handler import handle as handle
